"""Small Combiners on a frozen backbone: the bundled pair, and adapting to a folder of pictures."""
