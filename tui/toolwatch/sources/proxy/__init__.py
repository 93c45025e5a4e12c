"""`--proxy`: hearing programs that no probe can enter, by pointing their base-URL variables at the viewer."""
