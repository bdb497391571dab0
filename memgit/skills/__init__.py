"""The life of a skill: active, stale, archived and back, and the claims in it that may have expired."""
