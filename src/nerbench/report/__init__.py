"""Tables, plots and pages made from logged runs."""
