"""Every feature through each interface, with its time and memory beside a baseline's."""
