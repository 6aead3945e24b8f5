"""One observation of an app: its elements, what they say, and the HTML that shows them."""
