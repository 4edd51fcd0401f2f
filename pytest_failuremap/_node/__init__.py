"""The one way of running JavaScript and TypeScript. Child processes import it too."""
