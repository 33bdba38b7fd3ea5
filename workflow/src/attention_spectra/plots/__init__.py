"""The figures' theme, and the drawing helpers that findings share."""
