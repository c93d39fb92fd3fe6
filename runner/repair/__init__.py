"""The fix loop, who proposes fixes, and the guard that every patch passes."""
