;;; Numbers as bits, so that one kernel serves every type of a width. A `&constant` names the kind.

(defconstant +unsigned+ (the :uint 0))
(defconstant +signed+ (the :uint 1))
(defconstant +float+ (the :uint 2))

(defconstant +sum+ (the :uint 0))
(defconstant +min+ (the :uint 1))
(defconstant +max+ (the :uint 2))

(defconstant %sign-bit #x80000000)

(defun operate (operation a b)
  (cond ((= operation +sum+) (+ a b))
        ((= operation +min+) (min a b))
        (t (max a b))))

(defmacro operate-as (type bits operation a b)
  "OPERATE on the numbers of TYPE whose bits are A and B, which are of the type BITS."
  `(bitcast ,bits (operate ,operation (bitcast ,type ,a) (bitcast ,type ,b))))

(defun %flipped-bits (kind is-negative is-top)
  "The bits to flip in a word of a key, so that keys compare as unsigned numbers do."
  (cond ((and (= kind +float+) is-negative) (uint #xFFFFFFFF))
        ((and (/= kind +unsigned+) is-top) %sign-bit)
        (t 0)))

(defun order-word (lowest top word key-words kind)
  "Word WORD of the key with these LOWEST and TOP words, changed to compare as an unsigned number."
  (let ((is-top (or (= key-words 1) (= word 1))))
    (logxor (if is-top top lowest) (%flipped-bits kind (logtest top %sign-bit) is-top))))

(defun ordered-word (keys index word key-words kind)
  "The ORDER-WORD of the key at INDEX."
  (order-word (aref keys (* index key-words)) (aref keys (1- (* (1+ index) key-words)))
              word key-words kind))

(defun key-of-ordered (word kind)
  "The 32-bit key whose ORDERED-WORD is WORD."
  (logxor word (%flipped-bits kind (not (logtest word %sign-bit)) t)))
