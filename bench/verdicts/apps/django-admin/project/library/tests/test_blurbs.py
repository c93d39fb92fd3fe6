from django.test import SimpleTestCase

from ..models import make_blurb


class Blurbs(SimpleTestCase):
    def test_short_text_is_kept(self):
        self.assertEqual(make_blurb("A quiet town", 5), "A quiet town")

    def test_long_text_is_cut(self):
        self.assertEqual(make_blurb("A quiet town by the sea", 3), "A quiet town...")
