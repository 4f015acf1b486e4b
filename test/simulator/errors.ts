/** What a handler throws. Inside a task, the message becomes the exit status instead. */
export class ApiError extends Error {
  constructor(status, message, errors = undefined) {
    super(message);
    this.status = status;
    this.errors = errors;
  }
}

export const failure = (message) => new ApiError(500, message);

export const badParameter = (name, text) => new ApiError(400, "Parameter verification failed.", { [name]: text });
