"""A comparison of trackers on generated text with planted item evidence. It ranks nothing on real text."""
