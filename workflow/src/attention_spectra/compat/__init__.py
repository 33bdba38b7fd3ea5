"""All that exists only so that earlier releases' programs and stored results keep working."""
