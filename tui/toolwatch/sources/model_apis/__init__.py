"""Reading the requests and replies of model APIs."""
