"""Tests on several hosts, which are namespaces of this machine. They need Linux and root: `./run test-hosts`."""
