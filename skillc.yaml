# yaml-language-server: $schema=compiler/skillc/schemas/settings.json
name: skillc
version: 0.1.0
description: Author, audit, evaluate and govern Agent Skills with skillc, and ship software with care.
author: skillc maintainers
license: Apache-2.0
targets: [plugin, agents]
