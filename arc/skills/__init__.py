"""Skills: finding, reading, checking and starting them. Nothing here runs a skill's code."""

from arc.skills.catalog import Broken, Skill, catalog, folders, load, resolve, skill_file
from arc.skills.check import Finding, check
from arc.skills.scaffold import new_skill

__all__ = [
    "Broken",
    "Finding",
    "Skill",
    "catalog",
    "check",
    "folders",
    "load",
    "new_skill",
    "resolve",
    "skill_file",
]
