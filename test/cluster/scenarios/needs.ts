/** Each gives the reason to skip a scenario, or nothing. */

export const twoNodes = ({ nodes }) => nodes.length < 2 && "needs two nodes with the storage";

export const aProvider = (_sandbox, provider) => !provider && "needs a provider";

export const setting =
  (name, ...variables) =>
  ({ settings }) =>
    !settings[name] && `needs ${variables.map((each) => `TFPX_TEST_${each}`).join(" and ")}`;
