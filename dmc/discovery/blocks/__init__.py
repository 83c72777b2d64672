"""The search for tight blocks, whose genes may have nothing in common outside them."""
