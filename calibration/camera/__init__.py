"""A camera's lens, from pictures of a chessboard."""
