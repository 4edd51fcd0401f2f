"""A small project with ordinary tests. The contracts beside it keep two of its fixes proven."""
