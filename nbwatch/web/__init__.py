"""The review page: routes, templates, one script and one style sheet, over a `Desk`."""
