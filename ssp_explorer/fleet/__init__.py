"""How robots share readings and routes over a link that loses messages, without a leader."""
