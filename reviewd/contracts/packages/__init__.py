"""Direct dependencies, as the manifests of each ecosystem declare them."""
