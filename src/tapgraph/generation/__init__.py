"""From a verdict to the next screen."""
