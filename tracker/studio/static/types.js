/** The shapes of what the server sends. `tracker/session` makes each of them. */

/** @typedef {[number, number]} Point In the picture's pixels. */
/** @typedef {[number, number]} Span The first and the last frame. */

/**
 * @typedef {object} Subject
 * @property {number} id
 * @property {string} name
 * @property {string} label
 * @property {string} title What to call it, even if it has no name.
 * @property {string} colour
 * @property {number[]} marks Frames whose outlines have not been tracked yet.
 * @property {Span[]} approved
 */

/**
 * @typedef {object} Outline One object, or one match, in one frame.
 * @property {number} object
 * @property {Point[][]} rings
 * @property {boolean[]} [closed] For each ring; by default all are.
 * @property {string} [state]
 * @property {number} [confidence]
 * @property {number[]} [predicted] The box of a hidden object.
 * @property {boolean} [marked] Whether it is a mark that has not been tracked yet.
 * @property {Point[]} [on]
 * @property {Point[]} [off]
 * @property {Point[][][]} [alternatives]
 * @property {number} [chosen] Which alternative it is.
 * @property {string} [colour] In place of the object's.
 * @property {string} [caption] In place of the object's name.
 * @property {Point[][]} [flaws]
 */

/**
 * @typedef {object} Drawing A zone, line, scale or ground plane.
 * @property {string} kind
 * @property {string} name
 * @property {Point[]} points
 * @property {string} size Its true size, for a scale or a plane.
 */

/**
 * @typedef {object} Task Work that runs in the background.
 * @property {string} title
 * @property {number} done
 * @property {number | null} total
 * @property {number | null} frame The one that tracking has reached.
 * @property {Outline[]} outlines Those of that frame.
 */

/**
 * @typedef {object} Field A setting in a form.
 * @property {string} name
 * @property {string} label
 * @property {string} type `text`, `number`, `flag`, `choice` or `backdrop`.
 * @property {string} [hint]
 * @property {string[]} [choices]
 */

/**
 * @typedef {object} Product Something that can be made from a result.
 * @property {string} id
 * @property {string} group
 * @property {string} title
 * @property {string} about
 * @property {Field[]} fields
 */

/** @typedef {{path: string, option: string, choices: string[], chosen: object}} Question About a file that could mean several things. */
/** @typedef {{id: number, name: string}} Download */
/** @typedef {{id: number, text: string, error: boolean}} Notice */
/** @typedef {{frame: number, name: string, count: number, failed: number, error: string}} Found */

/**
 * @typedef {object} View Each kind of session sends the fields that apply to it.
 * @property {number} serial Later views have higher ones.
 * @property {number} session
 * @property {"home" | "video" | "choosing" | "live" | "pictures"} kind
 * @property {boolean} borrowed Whether a command or a program waits for the user to finish.
 * @property {string} opening The file that is being opened.
 * @property {Question | null} question
 * @property {string} title
 * @property {string} status What the user is waiting for, outside any task.
 * @property {number} edition It changes whenever an outline may have.
 * @property {Point} size
 * @property {Subject[]} objects
 * @property {boolean} undo
 * @property {boolean} redo
 * @property {Task | null} task
 * @property {Notice[]} notices
 * @property {Download[]} downloads
 * @property {{parts: string[], width: number | null}} style
 * @property {string} quality
 * @property {Span} range The frames that can be shown.
 * @property {number} start The frame to show first.
 * @property {number} rate Frames a second, for playing.
 * @property {boolean} timed Whether frames are played at their own times instead.
 * @property {boolean} tracked Whether there is any result yet.
 * @property {string} saved The file that the work is kept in.
 * @property {string} newer A file with later edits of this result.
 * @property {Drawing[]} drawings
 * @property {number | null} wanted How many objects must be marked.
 * @property {number | null} frozen The live frame that is held for marking.
 * @property {boolean} camera Whether the pictures come from this browser.
 * @property {boolean} mirror
 * @property {boolean} recording
 * @property {boolean} potential
 * @property {boolean} ended
 * @property {string} effect
 * @property {string[]} names The pictures of the folder.
 * @property {Found[]} found
 * @property {string} command
 */

export {};
