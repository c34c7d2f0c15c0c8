#!/bin/sh
# Starts our team on rcssserver. It takes the options of `nashwire robocup`, such as --host, --team and --policy.
exec nashwire robocup "$@"
