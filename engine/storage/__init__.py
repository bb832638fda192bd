"""The two ways to store a record whole: a project and a result folder."""
