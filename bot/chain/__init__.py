"""The engine: every post as arrays of tokens, with the indexes that make them a Markov chain."""

from bot.chain.chain import Chain, ChainStats

__all__ = ["Chain", "ChainStats"]
