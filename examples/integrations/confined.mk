# Include this in a Makefile to run each recipe line, and each $(shell ...) after it, under cordon.
# They can read the project, write only to ./out, and reach no network.
SHELL := cordon
.SHELLFLAGS := run --read . --write ./out/ -- /bin/sh -c
