import unittest

from app import count_label


class CountLabel(unittest.TestCase):
    def test_one_book(self):
        self.assertEqual(count_label(1), "1 book")

    def test_several_books(self):
        self.assertEqual(count_label(3), "3 books")
