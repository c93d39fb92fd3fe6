"""What a checkout says about itself: manifests, set-up, toolchains and the dev server."""
