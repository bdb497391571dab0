"""The public Python surface, and the pipeline that it runs jobs through."""
