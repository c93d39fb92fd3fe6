import unittest

from sqlite_web.executor import split_statements


class SplitStatements(unittest.TestCase):
    def test_two_statements(self):
        self.assertEqual(split_statements("SELECT 1; SELECT 2"), ["SELECT 1;", "SELECT 2"])

    def test_semicolon_in_a_string(self):
        self.assertEqual(split_statements("SELECT 'a;b';"), ["SELECT 'a;b';"])
