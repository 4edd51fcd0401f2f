"""Digests of source code, to which waivers are bound.

A change to what any module here gives costs users the waivers that they have not merged yet.
"""
