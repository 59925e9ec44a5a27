# A mission begins as this plan. Each task, and each blind review, is then added to it by an amendment.
name: mission
open: true
