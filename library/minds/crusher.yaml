description: For when the approach itself is the obstacle, such as a fixed cost that no better choice avoids.
instruction: Name the assumption that the usual approach takes for granted. Invert it, and build on what that allows.
