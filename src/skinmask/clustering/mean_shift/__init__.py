"""Mean shift, in the color domain or in the joint domain of color and position."""
