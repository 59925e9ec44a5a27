# From specs/ to src/, for each skill whose code is out of date. Its artifact lists the files that each was given.
build:
  key: item
  steps:
    source:
      ask: |-
        Write the code that these specs describe, as ES modules for Node.js 20 with no packages. The spec
        `lib/a.mjs.md` describes the file `lib/a.mjs`. Give every file whole, in this form and with nothing else:

        ## file-path: index.mjs
        ```javascript
        export async function action({ prompt }) {}
        ```

        {{ inputs.skills[item].code.entry }} must export `action`. It is given `prompt`, the request as text, and `args`,
        an object; it returns something that JSON can hold, and throws if it fails. It has no network, and can write only
        in the writable folders and the temporary one. It is also given
        `recursiveAgent`: `await recursiveAgent.executePrompt(text, { skillName })` calls one of the skills below, and
        gives `{ result }`. The hand-written files stay as they are: do not give them again, and pass their tests.
      with:
        name: item
        about: inputs.skills[item].code.order.about
        writable_folders: inputs.skills[item].code.writable
        skills: inputs.skills[item].menu
        specs: inputs.skills[item].code.order.specs
        handwritten: inputs.skills[item].code.order.handwritten
        last_reply: latest(source).orValue("")
    install:
      call: belay.skill.install
      with: { code: "inputs.skills[item].code", reply: source }
      routes:
        failed: { to: source, limit: 2 }
  result: install
