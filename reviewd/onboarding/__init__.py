"""The choices of a first run and of `reviewd init`: what to watch, which models to use, and when to ask first."""
