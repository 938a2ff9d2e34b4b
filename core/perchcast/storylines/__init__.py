"""Running affairs, which gather stories."""
