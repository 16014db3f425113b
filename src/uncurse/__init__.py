"""A marketing budget optimizer whose numbers hold up."""
