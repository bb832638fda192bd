"""What is worked out from results, to be shown or written: scores, findings and exports."""
