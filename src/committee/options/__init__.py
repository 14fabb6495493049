"""The checked settings of each verb: one definition for Python and the command line."""
