from django.test import SimpleTestCase

from ..models import make_slug


class Slugs(SimpleTestCase):
    def test_words_are_joined(self):
        self.assertEqual(make_slug("Silent Harbour"), "silent-harbour")

    def test_punctuation_at_the_edges_is_dropped(self):
        self.assertEqual(make_slug("- Winter -"), "winter")
