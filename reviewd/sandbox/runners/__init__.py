"""The flags with which each test runner runs chosen tests and writes its reports. One module for each."""
