"""The stages. Each makes one run when it is called and records an outcome. The daemon decides when to call it."""
