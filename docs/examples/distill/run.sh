#!/bin/sh
# Distils a skill from five made-up traces, in a new folder: sh run.sh FOLDER "YOUR NAME"
set -eu
traces="$(cd "$(dirname "$0")" && pwd)/traces.jsonl"
folder="${1:?give a folder to create}" approver="${2:?give your name}"

mkdir "$folder" "$folder/skill-src"
cd "$folder"
git init --quiet
git commit --quiet --allow-empty --message "Start a library"

skillc distill "$traces"
cat knowledge/distill/candidates/release-notes/SKILL.md

skillc distill "$traces" --approve release-notes --by "$approver" --reason "The steps are the ones we take."
skillc build
git add --all
git commit --quiet --message "Add the release-notes skill"
skillc proposal check
