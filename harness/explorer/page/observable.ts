import { useLayoutEffect, useState } from 'preact/hooks';

/** A value outside the component tree, which components read with `useObservable`. */
export class Observable<Value> extends EventTarget {
  #value: Value;

  constructor(value: Value) {
    super();
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set value(value: Value) {
    this.#value = value;
    this.dispatchEvent(new Event('change'));
  }
}

export function useObservable<Value>(observable: Observable<Value>): Value {
  const [, setRendered] = useState(observable.value);
  useLayoutEffect(() => {
    const rerender = (): void => setRendered(observable.value);
    rerender();
    observable.addEventListener('change', rerender);
    return () => observable.removeEventListener('change', rerender);
  }, [observable]);
  return observable.value;
}
