"""How spend turns into outcome: curve families, fitted models and planning windows."""
