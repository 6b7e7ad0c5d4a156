"""GitHub and GitHub Enterprise. They are read through GraphQL, where one request can cover many repositories."""
