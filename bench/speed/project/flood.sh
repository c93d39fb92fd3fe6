#!/bin/sh
yes 'a line of build output, about as long as such lines usually are' | head -c 1000000000
