import { ensureCapacity } from '../../../execution/capacity.ts';

/** An insertion-ordered set of small integers, which does not allocate once it has grown. */
export class NumberSet {
  size = 0;
  #members = new Int32Array(0);
  #membershipFlags = new Int32Array(0);

  add(member: number): void {
    if (member >= this.#membershipFlags.length)
      this.#membershipFlags = ensureCapacity(this.#membershipFlags, member + 1);
    if (this.#membershipFlags[member] !== 0) return;
    if (this.size === this.#members.length) this.#members = ensureCapacity(this.#members, this.size + 1);
    this.#membershipFlags[member] = 1;
    this.#members[this.size++] = member;
  }

  at(position: number): number {
    return this.#members[position];
  }

  /** Removes and returns the last member added. */
  pop(): number {
    const member = this.#members[--this.size];
    this.#membershipFlags[member] = 0;
    return member;
  }

  clear(): void {
    while (this.size > 0) this.pop();
  }
}
