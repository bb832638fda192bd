"""The default predictor: a 2D network over language-model attention and coevolution."""
